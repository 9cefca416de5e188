/* The checks of `heddle doctor`. To add a check, write a DoctorCheck and give it a row in doctor.c. */
#pragma once

#include "daemon/config/config.h"

typedef enum {
    DOCTOR_OK,
    DOCTOR_WARNING, /* some builds would suffer */
    DOCTOR_PROBLEM, /* no build can run */
} DoctorLevel;

typedef struct {
    const Config *config;
    const GPtrArray *catalog; /* Toolchain */
    const char *check;        /* the name of the check that is running */
    GPtrArray *findings;
} DoctorContext;

/* `fix` says what to do, and is NULL only for DOCTOR_OK. */
void doctor_report(DoctorContext *doctor, DoctorLevel level, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

typedef void DoctorCheck(DoctorContext *doctor);

DoctorCheck doctor_check_nvcc, doctor_check_toolkits, doctor_check_compilers, doctor_check_pairs,
    doctor_check_cross, doctor_check_installer, doctor_check_images, doctor_check_cards, doctor_check_pools;
