/* Whether images can be pulled, and from where. */
#include "daemon/cli/doctor.h"

#include "matrix/model/each.h"
#include "runners/image/image_tool.h"

#include <unistd.h>

void doctor_check_images(DoctorContext *doctor)
{
    const Config *config = doctor->config;
    const char *missing = image_tools_find_missing();
    g_autofree char *allowed = g_strjoinv(", ", config->allowed_images);
    if (missing)
        doctor_report(doctor, DOCTOR_WARNING, "install the packages skopeo and umoci",
                      "%s is not on PATH, so a recipe's `image` cannot be pulled", missing);
    else if (*allowed)
        doctor_report(doctor, DOCTOR_OK, NULL, "skopeo and umoci are there; the daemon may pull from %s",
                      allowed);
    else
        doctor_report(doctor, DOCTOR_OK, NULL,
                      "skopeo and umoci are there; the daemon pulls nothing, since images.allow is empty");
    EACH (const ImageLogin, login, config->image_logins)
        if (access(login->password_file, R_OK) != 0)
            doctor_report(doctor, DOCTOR_WARNING, "correct its password_file in images.logins",
                          "the login to %s needs %s, which cannot be read", login->scope,
                          login->password_file);
}
