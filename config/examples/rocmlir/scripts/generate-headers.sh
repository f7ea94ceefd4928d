#!/usr/bin/env bash
# Makes what clang-tidy needs: the compilation database, and the headers that TableGen writes.
# `build` may come from a cache, and from any other commit.
set -euo pipefail
export LC_ALL=C

# A fresh checkout is newer than every cached product. So all sources are made old, except those
# whose content differs from what the folder was built from.
mkdir -p build
git ls-files --stage -z | sort -z > build/sources.next
if [ -f build/sources ]; then
  git ls-files -z | xargs -0r touch -ch -d 2000-01-01 --
  comm -z -13 build/sources build/sources.next | cut -z -f2- | xargs -0r touch -ch --
  rm build/sources
fi

# Cached settings would outlast the options below. Naming a chipset spares the search for a GPU.
rm -f build/CMakeCache.txt
if ! cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo \
  -DCMAKE_C_COMPILER=/opt/rocm/llvm/bin/clang -DCMAKE_CXX_COMPILER=/opt/rocm/llvm/bin/clang++ \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON \
  -DMLIR_ENABLE_ROCM_RUNNER=1 -DROCM_TEST_CHIPSET=gfx90a \
  -DMLIR_INCLUDE_INTEGRATION_TESTS=OFF -DROCMLIR_DRIVER_PR_E2E_TEST_ENABLED=0; then
  cat build/CMakeFiles/CMake{Error,Output}.log 2> /dev/null || true
  exit 1
fi
if [ ! -f build/compile_commands.json ]; then
  echo "CMake wrote no compilation database." >&2
  ls -la build
  grep -E '^CMAKE_(GENERATOR|EXPORT_COMPILE_COMMANDS|C(XX)?_COMPILER):' build/CMakeCache.txt || true
  exit 1
fi
ln -sf build/compile_commands.json .

# `mlir-headers` does not depend on the others. A new TableGen target of that kind goes here.
cmake --build build --target mlir-headers \
  {MHAL,RocMLIR}ConversionPassIncGen \
  MLIRMHAL{AttrDefs,Pass}IncGen \
  MLIRMIGraphX{Type,Pass}IncGen \
  MLIRRock{AttrDefs,Pass,TuningParamAttrInterface,AccelTuningParamAttrInterface}IncGen
mv build/sources.next build/sources
