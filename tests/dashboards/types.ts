// Grafana's types, in the form that a JSON literal can be checked against.
import type {Dashboard, Panel, RowPanel, FieldConfig, DataQuery} from '@grafana/schema';
import type * as heatmap from '@grafana/schema/dist/esm/raw/composable/heatmap/panelcfg/x/HeatmapPanelCfg_types.gen';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as table from '@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen';
import type * as timeseries from '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

/** JSON has strings where the types have enums. */
type Json<T> = T extends string ? `${T}` : T extends object ? {[K in keyof T]: Json<T[K]>} : T;
/** Grafana fills in the options that a panel leaves out. */
type Sparse<T> = T extends object ? {[K in keyof T]?: Sparse<T[K]>} : T;

/** The package has no type for a Prometheus query. */
type Query = DataQuery & {expr: string; legendFormat: string; instant?: true; format?: 'heatmap' | 'table'};

/** Panel leaves `options`, `custom` and `targets` open; this closes them. */
type PanelOf<Type, Options, Custom> = Omit<Panel, 'type' | 'options' | 'targets' | 'fieldConfig'> & {
  type: Type;
  options: Sparse<Options>;
  targets: Query[];
  fieldConfig: {defaults: Omit<FieldConfig, 'custom'> & {custom?: Custom}; overrides: []};
};

export type Checked = Json<Omit<Dashboard, 'panels'> & {
  panels: Array<
    | RowPanel
    | PanelOf<'heatmap', heatmap.Options, heatmap.FieldConfig>
    | PanelOf<'stat', stat.Options, never>
    | PanelOf<'table', table.Options, never>
    | PanelOf<'timeseries', timeseries.Options, timeseries.FieldConfig>>;
}>;
