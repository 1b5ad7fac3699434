import _ctypes
import ctypes
import sys

cuda, context, event = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p(), ctypes.c_void_p()
assert cuda.cuInit(0) == 0
assert cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) == 0
assert cuda.cuEventCreate(ctypes.byref(event), 0) == 0
assert cuda.cuEventRecord(event, None) == 0
_ctypes.dlclose(cuda._handle)
assert ctypes.CDLL(sys.argv[1]).cuEventSynchronize(event) == 0
