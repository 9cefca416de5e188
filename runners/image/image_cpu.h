/* This machine's CPU, as images name it. */
#pragma once

#ifdef __aarch64__
#define IMAGE_CPU "arm64"
#else
#define IMAGE_CPU "amd64"
#endif
