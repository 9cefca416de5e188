/* How CMake is started with the library of downloads.c: that library first in LD_PRELOAD, and one of these
 * two variables set to the folder of the downloads. */
#pragma once

#define DOWNLOADS_RECORD "HEDDLE_RECORD_DOWNLOADS"
#define DOWNLOADS_REPLAY "HEDDLE_REPLAY_DOWNLOADS"
