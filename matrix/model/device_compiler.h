/* The values of the device axis: which program compiles a cell's device code. */
#pragma once

#define DEVICE_NVCC "nvcc"
#define DEVICE_CLANG "clang"

typedef enum {
    DEVICE_COMPILER_UNNAMED, /* the cell has no device axis, and is set up for nvcc */
    DEVICE_COMPILER_NVCC,
    DEVICE_COMPILER_CLANG,
} DeviceCompiler;
