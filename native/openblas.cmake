# Finds a static OpenBLAS by name, so that a reference BLAS can never take its place.
# Static, because the addon gives it private settings: see runtime/openblas_host.cpp.

if(OPENBLAS_PREFIX)
  set(where PATHS ${OPENBLAS_PREFIX} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
endif()
find_library(openblas_libraries libopenblas.a NO_CACHE
  PATH_SUFFIXES openblas-pthread lib lib64 ${where})
find_path(openblas_includes openblas_config.h NO_CACHE
  PATH_SUFFIXES openblas-pthread openblas include include/openblas ${where})
find_path(lapacke_includes lapacke.h NO_CACHE HINTS ${openblas_includes} ${where})

if(NOT openblas_libraries OR NOT openblas_includes OR NOT lapacke_includes)
  if(OPENBLAS_PREFIX)
    message(FATAL_ERROR
      " ${OPENBLAS_PREFIX} lacks libopenblas.a, openblas_config.h or lapacke.h.\n"
      " Set TENSOMICS_OPENBLAS to the prefix of a static OpenBLAS with LAPACKE, or unset it.")
  endif()
  message(FATAL_ERROR
    " OpenBLAS with LAPACKE was not found. In a clone of tensomics, run:\n"
    "   npm run setup\n"
    " or, on Debian and Ubuntu: sudo apt-get install libopenblas-dev liblapacke-dev")
endif()

# Debian ships LAPACKE's wrappers apart from OpenBLAS.
if(NOT lapacke_includes STREQUAL openblas_includes)
  find_library(lapacke_library liblapacke.a NO_CACHE REQUIRED)
  list(PREPEND openblas_libraries ${lapacke_library})
  list(APPEND openblas_includes ${lapacke_includes})
endif()
message(STATUS "OpenBLAS: ${openblas_libraries}")
