/* Serves the daemon's metrics in Prometheus's text format. */
#pragma once

#include "daemon/http/request.h"

Handler metrics_show;
