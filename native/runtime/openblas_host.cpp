// What the statically linked OpenBLAS gets from its surroundings. The symbols are hidden, so they
// bind inside the addon alone. No libc header is included, as it would declare getenv public.

extern "C" {

using Length = decltype(sizeof(0));

// The user's settings are meant for other programs. Here, OpenBLAS's own pool would hang when the
// host spawns a process, and a forced core type can crash. So the addon sees one variable only.
const char* getenv(const char* name) {
  return __builtin_strcmp(name, "OPENBLAS_NUM_THREADS") == 0 ? "1" : nullptr;
}

// LAPACK's one use of the Fortran runtime: a // b, cut or padded with blanks to the given length.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void _gfortran_concat_string(Length length, char* joined, Length a_length, const char* a,
                             Length b_length, const char* b) {
  for (Length i = 0; i < length; ++i) {
    if (i < a_length) {
      joined[i] = a[i];
    } else {
      joined[i] = i - a_length < b_length ? b[i - a_length] : ' ';
    }
  }
}

// The stock error handlers print to the host's stdout. Arguments are validated before every call.
void xerbla_(const char* /*routine*/, const int* /*argument*/, int /*length*/) {}
void LAPACKE_xerbla(const char* /*routine*/, int /*argument*/) {}
}
