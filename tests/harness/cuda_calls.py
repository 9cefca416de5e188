"""Calls of the test-only libcuda. This text is put before the code of a step: see `cards.cuda_command`."""

import ctypes
from ctypes import byref, c_void_p

driver = ctypes.CDLL("libcuda.so.1")
KERNEL_NODE, CHILD_NODE, CONDITIONAL_NODE = 0, 4, 13
PER_THREAD_STREAM = c_void_p(2)


def make(call, *arguments):
    handle = c_void_p()
    getattr(driver, call)(byref(handle), *arguments)
    return handle


def function(name):
    return make("cuModuleGetFunction", None, name.encode())


def launch(kernel, threads=1, stream=None, through=driver.cuLaunchKernel):
    handle = function(kernel) if isinstance(kernel, str) else kernel
    return through(handle, 1, 1, 1, threads, 1, 1, 0, stream, None, None)


def entry_point(name, flags=0, through=driver.cuGetProcAddress_v2):
    address = c_void_p()
    through(name.encode(), byref(address), 12000, ctypes.c_uint64(flags), byref(ctypes.c_int()))
    return ctypes.cast(address, driver._FuncPtr)


def capture(*kernels, stream=None, **how):
    """With a `stream`, that one is captured and the launches go to stream 0."""
    captured, graph = stream or make("cuStreamCreate"), c_void_p()
    driver.cuStreamBeginCapture_v2(captured)
    for kernel in kernels:
        launch(kernel, stream=None if stream else captured, **how)
    driver.cuStreamEndCapture(captured, byref(graph))
    return graph


def instantiate(graph):
    return make("cuGraphInstantiateWithFlags", graph)


def launch_graph(executable):
    return driver.cuGraphLaunch(executable, None)
