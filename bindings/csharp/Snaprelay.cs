// snaprelay for C#: Unity, Godot and any other .NET or Mono program. Add this file to the project,
// and put libsnaprelay-tunnel (for Tunnel) or libsnaprelay (for Client) where native plug-ins go.
// snaprelay_tunnel.h and snaprelay.h describe each call in full.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Snaprelay
{
    public enum Status
    {
        Connecting = 0,
        Connected = 1,
        /// <summary>The server does not answer.</summary>
        Silent = 2,
        /// <summary>No session is open. The next datagram starts one.</summary>
        Closed = 3,
        /// <summary>The server has said no, or the system has failed. See Error.</summary>
        Failing = -1,
    }

    /// <summary>The C library's results. Later versions may add some.</summary>
    public enum Error
    {
        None = 0,
        Argument = -1,
        Unsupported = -2,
        Memory = -3,
        System = -4,
        Address = -5,
        Resolve = -6,
        Socket = -7,
        Key = -8,
        NoEncryption = -9,
        TooLarge = -10,
        NoSchema = -11,
        InCallback = -12,
        Token = -13,
        Listen = -14,
        Refused = -20,
        RefusedVersion = -21,
        RefusedKeyRequired = -22,
        RefusedNoKey = -23,
        RefusedWrongKey = -24,
        RefusedFull = -25,
        RefusedDraining = -26,
        RefusedTokenRequired = -27,
        RefusedTokenInvalid = -28,
        RefusedTokenExpired = -29,
        RefusedKicked = -30,
    }

    public enum Setting
    {
        Preset = 1,
        Strategy = 2,
        DelayUs = 3,
        BufferPercent = 4,
        Hold = 5,
        MaxExtrapolationUs = 6,
        CorrectionUs = 7,
    }

    public enum Strategy { Latest = 0, Interpolate = 1, Extrapolate = 2, Hybrid = 3 }

    public sealed class SnaprelayException : Exception
    {
        internal SnaprelayException(int result, IntPtr text) : base(Marshal.PtrToStringAnsi(text))
        {
            Error = (Error)result;
        }

        public Error Error { get; private set; }
    }

    /// <summary>As snaprelay_guesses.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Guesses
    {
        public ulong Checked, Wrong;
        public double DistanceSum, DistanceMax;
    }

    /// <summary>As snaprelay_stats.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Stats
    {
        internal UIntPtr StructSize;
        public long RttUs, JitterUs;
        public ulong Connections, Encrypted;
        public ulong FramesSent, FramesLost, FramesReceived, FramesUnread;
        public ulong PacketsReceived, PacketsMissing, PacketsDropped, Resends;
        public ulong PayloadBytesSent, PayloadBytesReceived, WireBytesSent, WireBytesReceived;
        public long PlayoutDelayUs, SnapshotIntervalUs;
        public ulong Snapshots, SnapshotsTooLate, Samples, SamplesStarved, PendingInputs;
        public ulong Repair, FramesRepaired, FramesRebuilt, RepairBytesSent, RepairBytesReceived;
        public Guesses Projections, Predictions;
    }

    /// <summary>Null and zero mean the default.</summary>
    public class LinkOptions
    {
        public string ServerKey, SecondServerKey, Token;
        public int Mtu;
    }

    public sealed class TunnelOptions : LinkOptions
    {
        public const long Adaptive = -1;
        public string Listen;
        public long DejitterUs;
    }

    public sealed class ClientOptions : LinkOptions
    {
        public string SnapshotMessage;
        public int ReferenceLimitBytes;
    }

    /// <summary>A local UDP port that stands for the game server. Keep a reference to it while the
    /// game plays, since the garbage collector closes it otherwise.</summary>
    public sealed class Tunnel : IDisposable
    {
        const string Library = "libsnaprelay-tunnel";
        readonly Handle handle;

        public Tunnel(string address, string serverKey = null, string token = null)
            : this(address, new TunnelOptions { ServerKey = serverKey, Token = token }) { }

        public Tunnel(string address, TunnelOptions options)
        {
            if (options == null) throw new ArgumentNullException("options");
            using (var texts = new NativeTexts())
            {
                var native = new NativeOptions
                {
                    StructSize = Native.SizeOf<NativeOptions>(),
                    ServerKey = texts.Add(options.ServerKey),
                    SecondServerKey = texts.Add(options.SecondServerKey),
                    Token = texts.Add(options.Token),
                    Listen = texts.Add(options.Listen),
                    Mtu = Native.Size(options.Mtu),
                    DejitterUs = options.DejitterUs,
                };
                Check(snaprelay_tunnel_open(texts.Add(address), ref native, out handle));
            }
        }

        /// <summary>Point the engine at 127.0.0.1 and this port.</summary>
        public int Port { get { return Check(snaprelay_tunnel_port(handle)); } }
        public Status Status { get { return (Status)Math.Max(snaprelay_tunnel_status(handle), -1); } }
        public Error Error { get { return (Error)Math.Min(snaprelay_tunnel_status(handle), 0); } }
        /// <summary>The status in a player's words.</summary>
        public string StatusText { get { return Marshal.PtrToStringAnsi(snaprelay_tunnel_status_text(handle)); } }

        public Stats Stats
        {
            get
            {
                var stats = new Stats { StructSize = Native.SizeOf<Stats>() };
                Check(snaprelay_tunnel_get_stats(handle, ref stats));
                return stats;
            }
        }

        public void Dispose() { handle.Dispose(); }

        static int Check(int result)
        {
            if (result < 0) throw new SnaprelayException(result, snaprelay_tunnel_error_string(result));
            return result;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct NativeOptions
        {
            public UIntPtr StructSize;
            public IntPtr ServerKey, SecondServerKey, Token, Listen;
            public UIntPtr Mtu;
            public long DejitterUs;
        }

        sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }
            public override bool IsInvalid { get { return handle == IntPtr.Zero; } }
            protected override bool ReleaseHandle() { snaprelay_tunnel_close(handle); return true; }
        }

        [DllImport(Library)] static extern int snaprelay_tunnel_open(IntPtr address, ref NativeOptions options, out Handle tunnel);
        [DllImport(Library)] static extern void snaprelay_tunnel_close(IntPtr tunnel);
        [DllImport(Library)] static extern int snaprelay_tunnel_port(Handle tunnel);
        [DllImport(Library)] static extern int snaprelay_tunnel_status(Handle tunnel);
        [DllImport(Library)] static extern IntPtr snaprelay_tunnel_status_text(Handle tunnel);
        [DllImport(Library)] static extern int snaprelay_tunnel_get_stats(Handle tunnel, ref Stats stats);
        [DllImport(Library)] static extern IntPtr snaprelay_tunnel_error_string(int result);
    }

    /// <summary>A datagram or a snapshot. Its bytes last until the call that gave it is made again.</summary>
    public struct Frame
    {
        public ArraySegment<byte> Bytes;
        public long ServerTimeUs;
        public bool Late, Starved;
        /// <summary>The moment that a sample shows on the game's clock, if the schema names one.</summary>
        public double? Tick;
    }

    /// <summary>Applies one input to a snapshot, in place. The player's record starts at ownOffset.</summary>
    public delegate void Step(ArraySegment<byte> snapshot, int ownOffset, ArraySegment<byte> input);

    /// <summary>The link and playout inside the game's own loop. Use it from one thread at a time.
    /// Times are microseconds on any monotonic clock.</summary>
    public sealed class Client : IDisposable
    {
        const string Library = "libsnaprelay";
        static readonly NativeStep StepThunk = RunStep;
        readonly Handle handle;
        byte[] received = new byte[0], sampled = new byte[0], stepped = new byte[0], stepInput = new byte[0];
        Step step;
        Exception stepFailure;

        public Client(string address, ClientOptions options = null)
        {
            options = options ?? new ClientOptions();
            using (var texts = new NativeTexts())
            {
                var native = new NativeOptions
                {
                    StructSize = Native.SizeOf<NativeOptions>(),
                    ServerKey = texts.Add(options.ServerKey),
                    SnapshotMessage = texts.Add(options.SnapshotMessage),
                    Mtu = Native.Size(options.Mtu),
                    ReferenceLimitBytes = Native.Size(options.ReferenceLimitBytes),
                    Token = texts.Add(options.Token),
                    SecondServerKey = texts.Add(options.SecondServerKey),
                };
                Check(snaprelay_connect(texts.Add(address), ref native, out handle));
            }
        }

        public Status Status { get { return (Status)Check(snaprelay_status(handle)); } }

        public Stats Stats
        {
            get
            {
                var stats = new Stats { StructSize = Native.SizeOf<Stats>() };
                Check(snaprelay_get_stats(handle, ref stats));
                return stats;
            }
        }

        /// <summary>Call it once per game frame. It returns the server's refusal, if there is one.</summary>
        public Error Update(long nowUs)
        {
            int result = snaprelay_update(handle, nowUs);
            return (Error)(result <= (int)Error.Refused ? result : Check(result));
        }

        public void Send(byte[] frame, long nowUs) { Send(frame, frame.Length, nowUs); }

        public void Send(byte[] frame, int count, long nowUs)
        {
            Check(snaprelay_send(handle, frame, Native.Count(frame, count), nowUs));
        }

        /// <summary>The next datagram from the game server, if one waits.</summary>
        public bool Receive(out Frame frame)
        {
            var native = new NativeFrame { StructSize = Native.SizeOf<NativeFrame>() };
            return Take(snaprelay_receive(handle, ref native), ref native, ref received, out frame);
        }

        /// <summary>The snapshot to draw now, once there is one.</summary>
        public bool Sample(long nowUs, out Frame snapshot)
        {
            var native = new NativeFrame { StructSize = Native.SizeOf<NativeFrame>() };
            return Take(snaprelay_sample(handle, nowUs, ref native), ref native, ref sampled, out snapshot);
        }

        public void Set(Setting setting, long value) { Check(snaprelay_set(handle, (int)setting, value)); }

        /// <summary>For Strategy.Hybrid. What step throws comes out of the call that ran it.</summary>
        public void SetPrediction(Step step, ulong player, long inputIntervalUs = 0, bool wholeWorld = false)
        {
            if (step == null) throw new ArgumentNullException("step");
            if (!handle.Owner.IsAllocated) handle.Owner = GCHandle.Alloc(this, GCHandleType.Weak);
            this.step = step;
            var native = new NativePrediction
            {
                StructSize = Native.SizeOf<NativePrediction>(),
                Step = Marshal.GetFunctionPointerForDelegate(StepThunk),
                User = GCHandle.ToIntPtr(handle.Owner),
                Player = player,
                InputIntervalUs = inputIntervalUs,
                Flags = wholeWorld ? 1UL : 0UL,
            };
            Check(snaprelay_set_prediction(handle, ref native));
        }

        public void EndPrediction() { Check(snaprelay_set_prediction(handle, IntPtr.Zero)); }

        public void AddInput(ulong number, byte[] input)
        {
            Check(snaprelay_add_input(handle, number, input, Native.Size(input.Length)));
        }

        public void Dispose() { handle.Dispose(); }

        public static string Describe(Error error) { return Marshal.PtrToStringAnsi(snaprelay_error_string((int)error)); }

        int Check(int result)
        {
            Exception failure = stepFailure;
            stepFailure = null;
            if (failure != null) throw new InvalidOperationException("the prediction's step failed", failure);
            if (result < 0) throw new SnaprelayException(result, snaprelay_error_string(result));
            return result;
        }

        bool Take(int result, ref NativeFrame native, ref byte[] room, out Frame frame)
        {
            frame = new Frame();
            if (Check(result) != 0) return false;
            frame.Bytes = Native.Copy(native.Data, native.Size, ref room);
            frame.ServerTimeUs = native.ServerTimeUs;
            frame.Late = (native.Flags & 1) != 0;
            frame.Starved = (native.Flags & 2) != 0;
            if ((native.Flags & 4) != 0) frame.Tick = native.Tick;
            return true;
        }

        // Unity's ahead-of-time compiler calls back only into static methods with this attribute.
        [MonoPInvokeCallback(typeof(NativeStep))]
        static void RunStep(IntPtr user, IntPtr snapshot, UIntPtr size, IntPtr own, IntPtr input, UIntPtr inputSize)
        {
            var client = (Client)GCHandle.FromIntPtr(user).Target;
            try
            {
                ArraySegment<byte> bytes = Native.Copy(snapshot, size, ref client.stepped);
                client.step(bytes, (int)(own.ToInt64() - snapshot.ToInt64()), Native.Copy(input, inputSize, ref client.stepInput));
                Marshal.Copy(bytes.Array, 0, snapshot, bytes.Count);
            }
            catch (Exception failure)
            {
                // It must not unwind through the library.
                client.stepFailure = failure;
            }
        }

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        delegate void NativeStep(IntPtr user, IntPtr snapshot, UIntPtr size, IntPtr own, IntPtr input, UIntPtr inputSize);

        [AttributeUsage(AttributeTargets.Method)]
        sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) { }
        }

        [StructLayout(LayoutKind.Sequential)]
        struct NativeOptions
        {
            public UIntPtr StructSize;
            public IntPtr ServerKey, SnapshotMessage, SendPacket, User;
            public UIntPtr Mtu, ReferenceLimitBytes;
            public IntPtr Token, SecondServerKey;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct NativeFrame
        {
            public UIntPtr StructSize;
            public IntPtr Data;
            public UIntPtr Size;
            public long ServerTimeUs;
            public ulong Flags;
            public double Tick;
        }

        [StructLayout(LayoutKind.Sequential)]
        struct NativePrediction
        {
            public UIntPtr StructSize;
            public IntPtr Step, User;
            public ulong Player;
            public long InputIntervalUs;
            public ulong Flags;
        }

        sealed class Handle : SafeHandle
        {
            public GCHandle Owner;
            public Handle() : base(IntPtr.Zero, true) { }
            public override bool IsInvalid { get { return handle == IntPtr.Zero; } }

            protected override bool ReleaseHandle()
            {
                snaprelay_close(handle);
                if (Owner.IsAllocated) Owner.Free();
                return true;
            }
        }

        [DllImport(Library)] static extern int snaprelay_connect(IntPtr address, ref NativeOptions options, out Handle client);
        [DllImport(Library)] static extern void snaprelay_close(IntPtr client);
        [DllImport(Library)] static extern int snaprelay_update(Handle client, long nowUs);
        [DllImport(Library)] static extern int snaprelay_send(Handle client, byte[] frame, UIntPtr size, long nowUs);
        [DllImport(Library)] static extern int snaprelay_receive(Handle client, ref NativeFrame frame);
        [DllImport(Library)] static extern int snaprelay_sample(Handle client, long nowUs, ref NativeFrame snapshot);
        [DllImport(Library)] static extern int snaprelay_status(Handle client);
        [DllImport(Library)] static extern int snaprelay_get_stats(Handle client, ref Stats stats);
        [DllImport(Library)] static extern int snaprelay_set(Handle client, int setting, long value);
        [DllImport(Library)] static extern int snaprelay_set_prediction(Handle client, ref NativePrediction prediction);
        [DllImport(Library)] static extern int snaprelay_set_prediction(Handle client, IntPtr nothing);
        [DllImport(Library)] static extern int snaprelay_add_input(Handle client, ulong number, byte[] input, UIntPtr size);
        [DllImport(Library)] static extern IntPtr snaprelay_error_string(int result);
    }

    static class Native
    {
        public static UIntPtr SizeOf<T>() { return Size(Marshal.SizeOf(typeof(T))); }

        public static UIntPtr Size(int value)
        {
            if (value < 0) throw new ArgumentOutOfRangeException("value", "a size cannot be negative");
            return (UIntPtr)(uint)value;
        }

        public static UIntPtr Count(byte[] bytes, int count)
        {
            if (count > bytes.Length) throw new ArgumentOutOfRangeException("count", "it exceeds the array");
            return Size(count);
        }

        // One array serves every frame, so that a game's loop makes no garbage.
        public static ArraySegment<byte> Copy(IntPtr data, UIntPtr size, ref byte[] room)
        {
            int count = (int)size.ToUInt32();
            if (room.Length < count) room = new byte[2 * count];
            if (count > 0) Marshal.Copy(data, room, 0, count);
            return new ArraySegment<byte>(room, 0, count);
        }
    }

    // Strings as UTF-8, for the length of one call. Older runtimes cannot marshal that themselves.
    sealed class NativeTexts : IDisposable
    {
        readonly System.Collections.Generic.List<GCHandle> pinned = new System.Collections.Generic.List<GCHandle>();

        public IntPtr Add(string text)
        {
            if (text == null) return IntPtr.Zero;
            GCHandle bytes = GCHandle.Alloc(Encoding.UTF8.GetBytes(text + "\0"), GCHandleType.Pinned);
            pinned.Add(bytes);
            return bytes.AddrOfPinnedObject();
        }

        public void Dispose() { foreach (GCHandle each in pinned) each.Free(); }
    }
}
