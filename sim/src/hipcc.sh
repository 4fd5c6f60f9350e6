#!/bin/sh
# Runs Debian's hipcc where it was unpacked. The simulator's driver starts it, and the compiler, under
# the C library that came with them.
root=${0%/bin/hipcc}/root
# A base system has these links, which no package brings.
for folder in lib lib64; do [ -e "$root/$folder" ] || ln -sn "usr/$folder" "$root/$folder" 2>/dev/null; done
for clang in "$root"/usr/lib/llvm-*/bin/clang++; do llvm=${clang%/bin/clang++}; done
for bitcode in "$llvm"/lib/clang/*/amdgcn/bitcode; do export HIP_DEVICE_LIB_PATH="$bitcode"; done
for loader in "$root"/usr/lib/*-linux-gnu/ld-linux-*; do export ROCM_SIM_LOADER="$loader"; done
headers=$ROCM_PATH/include
export ROCM_SIM_LIBRARY_PATH="${loader%/*}" ROCM_PATH="$root/usr" HIP_CLANG_PATH="$llvm/bin"
exec "$root/usr/bin/hipcc" --sysroot="$root" -idirafter "$headers" -fuse-ld=lld -Wno-unused-command-line-argument "$@"
