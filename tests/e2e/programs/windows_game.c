/* Writes its arguments to the file that the first one names, as UTF-16, and exits with 42. */
#include <stdio.h>
#include <wchar.h>

int wmain(int count, wchar_t** words) {
  FILE* out = _wfopen(words[1], L"wb");
  for (int i = 2; i < count; ++i) fwrite(words[i], sizeof(wchar_t), wcslen(words[i]) + 1, out);
  fclose(out);
  return 42;
}
