cmake_minimum_required(VERSION 3.21)
set(CMAKE_OSX_DEPLOYMENT_TARGET 13.3 CACHE STRING "The first macOS with to_chars for doubles")
project(tensomics LANGUAGES CXX)

set(OPENBLAS_PREFIX "" CACHE PATH "Where OpenBLAS is installed; empty for the system's")
set(SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_SKIP_RPATH ON)

include(native/openblas.cmake)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cpp)
add_library(tensomics SHARED ${sources})
set_target_properties(tensomics PROPERTIES PREFIX "" SUFFIX ".node")
target_include_directories(tensomics PRIVATE native)
target_include_directories(tensomics SYSTEM PRIVATE ${CMAKE_JS_INC} ${openblas_includes})
target_link_libraries(tensomics PRIVATE ${openblas_libraries} Threads::Threads)

# Without the last one, worker.terminate() during a call aborts the process.
target_compile_definitions(tensomics PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_compile_options(tensomics PRIVATE
  -Wall -Wextra -fopenmp-simd -fno-trapping-math -ffunction-sections -fdata-sections
  -ffile-prefix-map=${CMAKE_SOURCE_DIR}=.)

set_source_files_properties(native/kernels/distances.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Ends a short row with one masked vector instead of a scalar loop.
  target_compile_options(tensomics PRIVATE --param=vect-partial-vector-usage=1)
endif()

if(APPLE)
  target_link_options(tensomics PRIVATE
    LINKER:-dead_strip LINKER:-exported_symbol,_napi_register_module_v1
    LINKER:-exported_symbol,_node_api_module_get_api_version_v1)
else()
  # nodelete: the pool's threads outlive a worker thread that unloads the addon.
  # now: a symbol that OpenBLAS lacks fails the load, not a later call.
  target_link_options(tensomics PRIVATE
    LINKER:--gc-sections,--exclude-libs,ALL,--version-script=${CMAKE_SOURCE_DIR}/native/exports.map
    LINKER:-z,nodelete,-z,noexecstack,-z,now)
endif()

if(SANITIZE)
  target_compile_options(tensomics PRIVATE -g -fsanitize=${SANITIZE} -fno-sanitize-recover=all)
  target_link_options(tensomics PRIVATE -fsanitize=${SANITIZE})
elseif(NOT APPLE)
  target_link_options(tensomics PRIVATE -static-libstdc++ -static-libgcc)
endif()
