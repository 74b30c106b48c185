# Every failure that sagepatch knows. `explain` and `doctor` read this file, and
# docs/troubleshooting.md is generated from it. docs/diagnosing.md describes the fields.

Building on Windows:
  - id: msvc-std-ambiguous
    title: MSVC calls `std` ambiguous in a torch header
    signs:
      - "C2872: 'std'"
      - "compiled_autograd.h ... error C2872"
    cause: >-
      When a .cu file includes `torch/extension.h`, nvcc rewrites a line of compiled_autograd.h
      into a form that MSVC accepts only in conformance mode. C++17 leaves that mode off. This
      mostly hits torch 2.9 to 2.11.
    fix: >-
      Give nvcc `-Xcompiler=/permissive-`, for example with
      `set NVCC_APPEND_FLAGS=-Xcompiler=/permissive-`, or compile as C++20. `sagepatch build` adds
      the flag itself.

  - id: msvc-old-preprocessor
    title: CUDA refuses MSVC's traditional preprocessor
    signs:
      - "C1189: #error: ... traditional preprocessor"
      - "#error ... cl.exe with traditional preprocessor"
    cause: >-
      From CUDA 13.2, the toolkit's C++ headers stop unless MSVC uses its standard preprocessor.
    fix: >-
      Give nvcc `-Xcompiler=/Zc:preprocessor` and cl `/Zc:preprocessor`. `sagepatch build` adds
      both itself.

  - id: windows-small-macro
    title: The Windows macro `small` breaks a torch header
    signs:
      - "CUDACachingAllocator.h ... error: invalid combination of type specifiers"
      - "CUDACachingAllocator.h ... error: type name is not allowed"
      - text: invalid combination of type specifiers
        near: [bool small, bool char]
    cause: >-
      CUDA 13's headers include windows.h, which defines `small` as `char`. torch 2.10 and 2.11
      have a parameter of that name.
    fix: >-
      Compile with `-DWIN32_LEAN_AND_MEAN`, or use torch 2.12 or later. `sagepatch build` adds the
      definition itself.

  - id: msvc-dependent-type
    title: MSVC cannot parse SageAttention3's kernel traits
    signs:
      - "C4346 ... LayoutSF..."
      - "kernel_traits.h ... warning C4346"
      - "kernel_traits.h ... error C2061"
    cause: >-
      nvcc drops a `typename` from the code that it hands to MSVC, which needs that word in C++17.
    fix: >-
      Give nvcc `-std=c++20`, where the word is optional. `sagepatch build` does so.

  - id: msvc-aligned-parameter
    title: MSVC refuses a kernel parameter aligned to 128 bytes
    signs:
      - error C2719
      - "C2719: ... 128"
    cause: >-
      CUDA 13 aligns `CUtensorMap` to 128 bytes once `/Zc:__cplusplus` is on, and MSVC cannot pass
      such a value as a parameter.
    fix: >-
      Use `sagepatch build`, which compiles against a copy of cuda.h that aligns it to 64, or
      build with CUDA 12.8 or 12.9. Do not just drop `/Zc:__cplusplus`: the kernel then compiles
      with too little alignment.

  - id: msvc-cplusplus-macro
    title: CUTLASS does not see that MSVC is in C++17 mode
    signs:
      - "C2039 ... _v' ... cutlass::platform"
      - "C2039 ... is_unsigned_v"
      - "namespace 'cutlass::platform' has no member ... _v'"
    cause: >-
      MSVC sets `__cplusplus` to its 1998 value unless told otherwise, so CUTLASS leaves out its
      C++17 helpers.
    fix: >-
      Give nvcc `-Xcompiler=/Zc:__cplusplus` and cl `/Zc:__cplusplus`. With CUDA 13 that can bring
      on msvc-aligned-parameter; `sagepatch build` cures both.

  - id: gcc-only-idiom
    title: The source relies on something that only gcc allows
    signs:
      - "identifier 'M_LOG2E' is undefined"
      - "identifier 'M_PI' is undefined"
      - "identifier 'M_LN2' is undefined"
      - "identifier 'M_SQRT... is undefined"
      - "C2065: 'M_LOG2E'"
      - "C2065: 'M_PI'"
      - "error: '#' not expected here"
      - "error C2121: '#'"
      - text: error C2975
        near: [selective_scan..., causal_conv1d..., flash_fwd..., flash_bwd...]
    cause: >-
      MSVC hides the `M_` maths constants by default, and refuses `#if` inside a macro's arguments
      and a local `constexpr` value as a template argument inside a lambda.
    fix: >-
      For the constants, compile with `-D_USE_MATH_DEFINES`, as `sagepatch build` does. For the
      rest, patch the source: move the `#if` out of the macro call, and make the values
      `static constexpr`.

  - id: msvc-too-new
    title: The toolkit does not accept this Visual Studio
    signs:
      - unsupported Microsoft Visual Studio version
    cause: >-
      nvcc checks MSVC's version. Visual Studio 2026 needs CUDA 13.2 or later.
    fix: >-
      In the Visual Studio Installer, add the component "MSVC v143 - VS 2022 C++ x64/x86 build
      tools". `sagepatch build` then picks it. nvcc's `-allow-unsupported-compiler` skips the
      check, at the risk of wrong code.

  - id: msvc-environment
    title: MSVC is missing, or its environment is not set up for x64
    signs:
      - VC environment is activated but DISTUTILS_USE_SDK is not set
      - "'cudafe++' died with status 0xC0000005"
      - Cannot find compiler 'cl.exe' in PATH
      - Microsoft Visual C++ ... is required
      - Command '['where', 'cl']' returned non-zero
      - "'cl' is not recognized"
      - "command 'cl.exe' failed: None"
      - "command 'cl' failed: None"
      - text: error C1083
        near: &standard-headers
          - "'corecrt.h'"
          - "'crtdefs.h'"
          - "'basetsd.h'"
          - "'windows.h'"
          - "'assert.h'"
          - "'errno.h'"
          - "'io.h'"
          - "'stddef.h'"
          - "'stdio.h'"
          - "'stdlib.h'"
          - "'algorithm'"
          - "'cstddef'"
          - "'cstdint'"
      - "LNK1104 ... 'kernel32.lib'"
      - LNK1112 ... x86
      - text: "Error checking compiler version for cl "
        near: ["[WinError 2]"]
        weak: true
    cause: >-
      The build cannot find cl.exe or the Windows SDK, runs in the 32-bit developer prompt, or runs
      in a developer prompt that setuptools was not told about.
    fix: >-
      Install Visual Studio Build Tools with "Desktop development with C++". `sagepatch build`
      then works from any prompt. For setup.py, open "x64 Native Tools Command Prompt" and run
      `set DISTUTILS_USE_SDK=1` first.

  - id: setuptools-vc-env
    title: setuptools no longer has a function that torch calls
    signs:
      - has no attribute '_get_vc_env'
    cause: >-
      Older torch releases call a private function that setuptools moved after version 75.8.2.
    fix: Run `python -m pip install setuptools==75.8.2`, or update torch.

  - id: path-too-long
    title: A path is longer than Windows allows
    signs:
      - Filename longer than 260 characters
      - ": Filename too long"
      - "[WinError 206]"
      - does not have Windows Long Path support enabled
      - "C1083 ... : '': Invalid argument"
    cause: >-
      A path passed 260 characters. setup.py repeats the source's whole path under its build
      folder, and pip's temporary folders add more.
    fix: >-
      Move the source to a short path such as `C:\s`, and point `TMP` and `SAGEPATCH_CACHE` at
      short folders. For git, run `git config --global core.longpaths true`.

Building anywhere:
  - id: nvcc-stray-argument
    title: nvcc takes a stray word for a second input file
    signs:
      - A single input file is required for a non-link phase
      - "nvcc fatal : Don't know what to do with"
      - "nvcc fatal : Stray ... character"
    cause: >-
      nvcc reads every word that is not an option as a file. The word is usually hidden: quotes
      inside `NVCC_APPEND_FLAGS`, an empty argument, a bare MSVC flag such as `/O2`, or half of a
      path with a space. Ninja's dependency flags are not the cause.
    fix: >-
      Look at `NVCC_APPEND_FLAGS` and `NVCC_PREPEND_FLAGS` first; `sagepatch doctor` checks both. In
      cmd, write `set NVCC_APPEND_FLAGS=--threads 8`, with no quotes. Then give each host flag its
      own `-Xcompiler=`, and quote paths with spaces.

  - id: cxx20-required
    title: torch needs C++20, but the project asks for C++17
    signs:
      - C++20 or later compatible compiler is required
      - You need C++20 to compile PyTorch
      - error C7555
      - error C7582
      - text: "requires at least '/std:c++20'"
        line: '\berror C'
    cause: >-
      torch's headers use C++20 from version 2.13, and the project's own `-std=c++17` overrides
      the standard that torch would choose.
    fix: >-
      Change `-std=c++17` or `/std:c++17` in setup.py to C++20, or remove it. `sagepatch build`
      takes the standard from the installed torch.

  - id: build-isolation
    title: pip's isolated build cannot see torch
    signs:
      - text: No module named 'torch'
        near: &isolated
          - pip-build-env...
          - get_requires_for_build...
          - requirements to build wheel
          - build requirements
          - build dependencies
          - build_meta
          - build backend
          - build-isolation
          - subprocess-exited-with-error
          - egg_info
      - text: No module named 'torch'
        weak: true
    cause: >-
      setup.py imports torch, but pip and uv run it in a fresh environment that has none.
    fix: >-
      Install torch first, then repeat the command with `--no-build-isolation`.

  - id: no-toolkit
    title: No CUDA toolkit was found
    follows: [cpu-torch]
    signs:
      - Cannot find CUDA_HOME
      - CUDA_HOME environment variable is not set
      - CUDA was not found on the system
      - name 'bare_metal_version' is not defined
      - "No such file or directory: ... bin/nvcc'"
      - "nvcc: not found"
      - "nvcc: No such file or directory"
      - text: ["nvcc: command not found", "'nvcc' is not recognized"]
        weak: true
      - No CMAKE_CUDA_COMPILER could be found
      - Failed to find nvcc
      - No CUDA toolset found
    cause: >-
      There is no nvcc where the build looks. A CPU-only torch has the same effect, because it
      reports no toolkit even where one is installed.
    fix: >-
      Check that `torch.version.cuda` is not None, install the CUDA toolkit of that version, and
      set `CUDA_HOME` to its folder. With a CUDA 13 torch, `sagepatch build` fetches a compiler
      itself.

  - id: toolkit-mismatch
    title: nvcc is the wrong version for this torch or GPU
    signs:
      - The detected CUDA version ... mismatches the version
      - CUDA 1... or higher is required for compute capability
      - CUDA 1... or higher is required to build
      - "nvcc fatal : Unsupported gpu architecture"
      - "nvcc fatal : Value 'sm_... is not defined for option"
      - is only supported on CUDA ... and above
      - CUDA compiler and CUDA toolkit headers are incompatible
      - Unsupported .version ... current version is
    cause: >-
      The nvcc that the build found has another major version than torch's CUDA, or does not know
      the architecture asked for. The number that counts is the one from `nvcc --version`, not
      the one in torch's name or in nvidia-smi.
    fix: >-
      Install the toolkit that `torch.version.cuda` names, and point `CUDA_HOME` at it. RTX 50
      cards need CUDA 12.8 or later for both torch and the toolkit.

  - id: no-gpu-at-build
    title: The build cannot tell which GPU to compile for
    follows: [cpu-torch, no-driver, driver-too-old]
    signs:
      - "RuntimeError: No GPUs found"
      - No GPUs found. Please
      - No target compute capabilities
      - text: "RuntimeError: Unsupported GPU"
        unless: [GPU arch..., GPU type]
      - Unknown CUDA arch ... or GPU not supported
      - text: "IndexError: list index out of range"
        near: [_get_cuda_arch_flags]
      - text: &no-gpu [Found no NVIDIA driver, No CUDA GPUs are available]
        near: &building [setup.py, build_meta, subprocess-exited-with-error]
        weak: true
      - text: "Error 804: forward compatibility"
        weak: true
      - text: "Target compute capabilities: {'"
        line: '\{.[\d.a]+(\+PTX)? \d'
        weak: true
    cause: >-
      setup.py asks the GPU for its architecture, and sees none or one that it does not know, as
      in a Docker build. Some projects also misread a list separated by spaces.
    fix: >-
      Set `TORCH_CUDA_ARCH_LIST` with semicolons, such as `8.9;12.0`. Where setup.py ignores it,
      use `sagepatch build SOURCE --arch LIST`, which needs no GPU.

  - id: arch-instruction-mismatch
    title: A kernel was compiled for an architecture that lacks its instructions
    signs:
      - "not supported on .target 'sm_..."
      - requires .target sm_... or higher
      - cannot be compiled for architecture 'sm_...
    cause: >-
      setup.py gives every extension the same architectures, so code for one GPU family, such as
      Hopper's `wgmma`, is also compiled for another.
    fix: >-
      Build for one architecture at a time, or use `sagepatch build`, which chooses architectures
      for each extension.

  - id: no-driver-library
    title: The linker cannot find the driver's library
    signs:
      - "cannot find -lcuda "
      - "unable to find library -lcuda "
      - "library not found: cuda "
      - text: "-lcuda "
        line: '\bld(\.\w+)?: .*-lcuda\b'
        unless: [.so, libcuda.a]
      - "LNK1181 ... 'cuda.lib'"
    cause: >-
      The extension links libcuda, which comes with the driver. Containers and build servers
      often have no driver.
    fix: >-
      Link against the toolkit's stand-in: `export LIBRARY_PATH=$CUDA_HOME/lib64/stubs`. Keep that
      folder out of `LD_LIBRARY_PATH`.

  - id: glibc-math-conflict
    title: glibc's maths header conflicts with CUDA's
    signs:
      - exception specification is incompatible with that of previous function 'cospi...
      - exception specification is incompatible with that of previous function 'sinpi...
      - exception specification is incompatible with that of previous function 'rsqrt...
      - "mathcalls.h ... error: exception specification is incompatible"
    cause: >-
      glibc 2.41 declares `sinpi` and `cospi`, and 2.42 `rsqrt`, with `noexcept`. Older toolkits
      declare them without it. Another gcc does not help.
    fix: >-
      Use a newer toolkit, build in a container with an older glibc, or add `noexcept(true)` to
      the declarations that the errors name in the toolkit's `crt/math_functions.h`.

  - id: gcc-too-new
    title: The host compiler is newer than nvcc allows
    follows: [glibc-math-conflict]
    signs:
      - unsupported GNU version
      - unsupported clang version
      - is greater than the maximum required version by CUDA
      - "error: identifier '__is_pointer' is undefined"
      - "error: identifier '__is_array' is undefined"
      - "error: identifier '__builtin_operator_new' is undefined"
      - text: errors detected in the compilation of
        line: '\b\d\d+ errors'
        near:
          - "pybind11::cpp_function"
          - pybind11/... error
          - "pybind11.h(... ): note"
          - c++/15... error
          - c++/16... error
    cause: >-
      Each toolkit can parse the C++ library of gcc only up to some version. With the check turned
      off, a newer one shows as dozens of errors in system or pybind11 headers.
    fix: >-
      Install an older compiler, such as g++-13 for CUDA 12.6 or g++-14 for 12.8 and 12.9, and set
      both `NVCC_CCBIN` and `CXX` to it. `sagepatch build` picks an installed one that fits.

  - id: no-compiler
    title: There is no C++ compiler
    signs:
      - "command 'g++' failed: No such file"
      - "command 'gcc' failed: No such file"
      - "-linux-gnu-g... failed: No such file"
      - "c++: not found"
      - "g++: not found"
      - "g++: command not found"
      - Command '['which', ... ++']' returned non-zero
      - cannot execute 'cc1plus'
      - No CMAKE_CXX_COMPILER could be found
    cause: nvcc and the rest of the build need a host C++ compiler, and none was found.
    fix: >-
      Install one, with `sudo apt install g++` or `sudo dnf install gcc-c++`, or set `CXX` to its
      path.

  - id: nvcc-typename-regression
    title: nvcc miscompiles a torch header as C++17
    signs:
      - "List_inl.h ... error: need 'typename' before"
      - "List_inl.h ... 'typename' ... decltype"
    cause: >-
      In C++17 mode, nvcc 13.3 drops a `typename` from ATen's List_inl.h before gcc reads it.
    fix: Compile with `-std=c++20`, or use another release of the toolkit.

  - id: out-of-memory
    title: The build runs out of memory, or crawls
    signs:
      - text: [Killed, Getötet, 已杀死, Убито]
        line: '(^|: |\] ?)(Killed|Getötet|已杀死|Убито)\.?$|\d (Killed|Getötet|已杀死|Убито)\b|^zsh: killed'
      - Killed signal terminated program
      - Killed (program cc1plus)
      - died due to signal 9
      - "Out of memory: Killed process"
      - "cc1plus: out of memory"
      - virtual memory exhausted
      - "LLVM ERROR: out of memory"
      - "catastrophic error: out of memory"
      - "ptxas fatal : Memory allocation failure"
      - error C1060
      - error C1002
      - "FAILED: [code=137]"
      - text:
          - "exit code: 137"
          - exit code 137
          - we could not find ninja.. Falling back to using the slow distutils backend
        weak: true
    cause: >-
      Each compile job takes several GB, and the system ends one when too many run at once.
      Without Ninja the opposite happens: files compile one by one.
    fix: >-
      Set `MAX_JOBS=2`, take `--threads` out of `NVCC_APPEND_FLAGS`, and run
      `python -m pip install ninja`. `sagepatch build` fits its jobs to the free memory.

  - id: disk-full
    title: The disk is full
    signs:
      - No space left on device
      - Disk quota exceeded
      - There is not enough space on the disk
      - "[WinError 112]"
    cause: The build folder, the temporary folder or a cache has no room left.
    fix: >-
      Free some space, or point `TMPDIR` (`TMP` on Windows) and `SAGEPATCH_CACHE` at a larger disk.

  - id: missing-header
    title: A header is missing
    follows: [msvc-environment, path-too-long, no-toolkit]
    signs:
      - text: &no-such-file
          - No such file or directory
          - Datei oder Verzeichnis nicht gefunden
          - Aucun fichier ou dossier
          - No existe el
          - File o directory non esistente
          - Arquivo ou diretório inexistente
          - Нет такого файла
          - 没有那个文件或目录
          - そのようなファイルやディレクトリはありません
          - 그런 파일이나 디렉터리가 없습니다
        line: '(:\d+:\d+: (?!warning)[^:：]+[:：] ?\S+|error: \S+\.(h|hpp|cuh)) ?[:：]'
        unless: &python [Python.h, pyconfig.h]
      - text:
          - "fatal error: ... .h: No such file"
          - "fatal error: ... .hpp: No such file"
          - "fatal error: '... ' file not found"
          - cannot open source file '... '
        unless: *python
      - text: "error C1083 ... ': No such file"
        unless: [Python.h, pyconfig.h, .cpp', .obj']
        far_from: *standard-headers
    cause: >-
      A file such as cusparse.h belongs to a part of the toolkit that is not installed. One under
      `cute/` or `cutlass/` belongs to a submodule that was not checked out.
    fix: >-
      Install the whole toolkit, or its development libraries (`cuda-libraries-dev` in conda and
      in NVIDIA's repositories). For a submodule, run `git submodule update --init --recursive`.

  - id: find-package-torch
    title: torch's CMake files ask for a library that CUDA dropped
    signs:
      - Failed to find nvToolsExt
      - text: CUDA::nvToolsExt
        near: [target was not found]
    cause: >-
      `find_package(Torch)` in torch 2.7 and older wants nvToolsExt, which newer toolkits do not
      have.
    fix: >-
      Use torch 2.8 or later. `sagepatch build` does not call `find_package(Torch)`.

Installing:
  - id: not-on-pypi
    title: PyPI does not have this SageAttention
    follows: [wheel-version-mismatch]
    signs:
      - No matching distribution found for sageattention
      - No matching distribution found for sageattn3
      - Could not find a version that satisfies the requirement sageattention
      - there is no version of sageattention
      - only sageattention<=1.0.6 is available
    cause: PyPI's releases end at 1.0.6. Versions 2 and 3 are not there.
    fix: Run `sagepatch install`, which picks a prebuilt wheel for this Python, torch and CUDA.

  - id: wheel-other-python
    title: The wheel is for another Python or system
    signs:
      - is not a supported wheel on this platform
      - dependency is incompatible with the current platform
      - has no wheels with a matching Python
      - has no wheels with a matching platform tag
    cause: >-
      The tags in the wheel's name, such as `cp311` and `win_amd64`, do not fit the Python that
      runs pip. That may not be the Python that you meant.
    fix: Run `sagepatch install --python PY`, which picks a wheel that fits that Python.

  - id: wheel-bad-name
    title: The wheel's file name is malformed
    signs:
      - text: Invalid wheel filename
        unless: [Skipping link]
      - is not a valid wheel filename
      - The wheel filename '... is invalid
    cause: >-
      pip reads a wheel's tags from its name. Extra hyphens, or the `(1)` that a browser adds,
      make it unreadable.
    fix: >-
      Rename the file to the form `name-version-python-abi-platform.whl`, such as
      `demo-1.0+cu130-cp312-cp312-win_amd64.whl`.

  - id: wheel-version-mismatch
    title: The wheel's name and its metadata give different versions
    signs:
      - has inconsistent version
      - Wheel version does not match filename
    cause: >-
      The file was renamed to add a suffix such as `+cu126torch2.5`, which its metadata lacks.
    fix: Download the wheel and give pip the file's path, or take the suffix out of its name.

  - id: wrong-interpreter
    title: SageAttention is not in the Python that runs the application
    signs:
      - text: No module named 'sageattention'
        unless: &optional [warning, unavailable_reason]
      - text: [No module named 'sageattention', "ModuleNotFoundError: No module named 'sageattn3'"]
        weak: true
    cause: >-
      It is not installed, or a bare `pip` put it into another Python. Portable and desktop
      ComfyUI each bring their own.
    fix: >-
      Run `sagepatch install` in the application's folder, or call pip through the application's
      own Python, as in `python_embeded\python.exe -m pip`.

  - id: triton-missing
    title: Triton is not installed
    signs:
      - text: No module named 'triton'
        unless: *optional
      - Cannot find a working triton installation
      - "No matching distribution found for triton "
      - text:
          - No module named 'triton'
          - feature, the `sageattention` package must be installed first
        weak: true
    cause: >-
      SageAttention imports Triton but does not declare it, and torch for Windows does not bring
      it. ComfyUI can report this as if SageAttention itself were missing.
    fix: >-
      Run `sagepatch install`, which adds the Triton that fits torch. On Windows the package is
      called `triton-windows`.

  - id: no-torch
    title: torch is not installed
    signs:
      - text: No module named 'torch'
        near: [Traceback, "File '... ', line"]
        far_from: *isolated
    cause: This Python has no torch. It may not be the Python that you meant.
    fix: >-
      Use the Python that has torch, or install a CUDA build of it as
      https://pytorch.org/get-started/locally/ describes.

  - id: broken-torch
    title: torch is installed but does not import
    signs:
      - "Error loading '... torch\\lib\\... or one of its dependencies"
      - "libtorch_cuda.so: undefined symbol"
      - Failed to load PyTorch C extensions
      - text: "DLL load failed while importing _C:"
        near: [from torch._C import]
    cause: >-
      A library of torch is missing, or comes from another version. On Windows, a missing Visual
      C++ runtime does the same.
    fix: >-
      Reinstall the same version of torch with `--force-reinstall`. On Windows, also install the
      current Visual C++ Redistributable for x64.

  - id: cpu-torch
    title: torch is a CPU-only build
    signs:
      - Torch not compiled with CUDA enabled
      - text: xFormers can't load C++/CUDA extensions
        near: [+cpu]
      - text: xFormers can't load C++/CUDA extensions
        weak: true
    cause: >-
      Installing another package can replace torch with PyPI's build, which has no CUDA on
      Windows.
    fix: >-
      Uninstall torch, then install it again from the CUDA index, for example with
      `--index-url https://download.pytorch.org/whl/cu130`. Install extension wheels with
      `--no-deps`.

  - id: installer-damage
    title: An installer left packages that do not fit together
    signs:
      - No matching wheel (even with CUDA-minor/abi3 fallback)
      - text: requires setuptools... but you have setuptools ... which is incompatible
        line: '\btorch \S+ requires'
      - text: requires torch==... but you have torch ... which is incompatible
        line: '\b(torchvision|torchaudio|xformers) \S+ requires'
    cause: >-
      A script upgraded or removed a package before it knew that the rest would still work.
    fix: >-
      Reinstall the version that pip's message asks for. Then `sagepatch doctor` shows what is
      left, and `sagepatch install --dry-run` what it would change.

  - id: output-encoding
    title: A script cannot decode a compiler's output
    signs:
      - text: [UnicodeDecodeError, Error checking compiler version for cl ... codec can't decode]
        weak: true
    cause: >-
      Windows compilers print in the console's code page, and the script read their output in
      another one. This can hide the error that the compiler was reporting.
    fix: >-
      Run `set VSLANG=1033` with Visual Studio's English language pack installed, and repeat the
      command. `sagepatch build` reads any code page.

Running:
  - id: dll-load-failed
    title: The Windows wheel was built for another torch or CUDA
    follows: [cpu-torch, broken-torch]
    signs:
      - DLL load failed while importing _fused
      - DLL load failed while importing _qattn...
      - "DLL load failed while importing ... _cuda:"
      - text: "DLL load failed while importing _C:"
        far_from: [from torch._C import]
      - text: DLL load failed while importing
        line: 'importing \w*(attn|attention|flash|natten|nunchaku)'
    cause: >-
      A compiled module needs the torch release and the CUDA major version that it was built
      with. An update of ComfyUI often changes torch underneath it.
    fix: >-
      Run `sagepatch install` to get the wheel for the torch that is installed now. For another
      package, reinstall or rebuild that package.

  - id: cxx-abi-mismatch
    title: The Linux module was built for another torch
    follows: [cpu-torch, broken-torch]
    signs:
      - "undefined symbol: _ZN3c10..."
      - "undefined symbol: _ZNK3c10..."
      - "undefined symbol: _ZN2at..."
      - "undefined symbol: _ZNK2at..."
      - "undefined symbol: _ZN5torch..."
      - "undefined symbol: _ZNK5torch..."
      - "undefined symbol: _ZN6caffe2..."
      - "undefined symbol: aoti_torch_..."
      - "undefined symbol: torch_..."
    cause: >-
      The module asks for a C++ symbol that this torch does not export: it was compiled against
      another release, or with the other C++ string ABI. The wheel's name may not show which.
    fix: >-
      Install a wheel made for this exact torch, or rebuild against it. With pip, add
      `--no-cache-dir`, or the old build comes back.

  - id: cuda-runtime-missing
    title: The Linux module was built for another CUDA major version
    follows: [cpu-torch]
    signs:
      - "libcudart.so ... : cannot open shared object file"
    cause: >-
      The module loads the CUDA runtime of the toolkit that built it, and torch brings another
      major version.
    fix: Install a wheel for the CUDA version in `torch.version.cuda`, or rebuild with that toolkit.

  - id: glibc-too-old
    title: The wheel needs a newer C or C++ library
    signs:
      - version `GLIBC_... not found
      - version `GLIBCXX_... not found
      - version `CXXABI_... not found
    cause: >-
      The wheel was built on a newer system than this one. With conda, the environment's own
      libstdc++ may be the old one.
    fix: >-
      For `GLIBCXX` or `CXXABI` under conda, run `conda install -c conda-forge libstdcxx-ng`. For
      `GLIBC`, build the wheel on this machine, or move to a newer distribution.

  - id: kernel-import-hidden
    title: A kernel failed to load, and the reason was discarded
    follows: [any]
    signs:
      - SM80 kernel is not available
      - SM89 kernel is not available
      - SM90 kernel is not available
    cause: >-
      SageAttention ignores errors while it imports its compiled kernels, and ComfyUI then falls
      back to slower attention. Usually the wheel is for another torch, or lacks this GPU's module.
    fix: >-
      Run `sagepatch selftest` to see the real error, and `sagepatch install` to replace the wheel.

  - id: no-kernel-image
    title: The wheel has no code for this GPU
    follows: [toolkit-mismatch]
    signs:
      - no kernel image is available for execution on the device
      - CUDA_ERROR_NO_BINARY_FOR_GPU
      - cudaErrorNoKernelImageForDevice
      - is not compatible with the current PyTorch installation
    cause: >-
      The extension, or torch itself, was compiled for other architectures. A wheel's name does
      not say which.
    fix: >-
      `sagepatch doctor` shows which of them lacks this GPU. Install or build that one for the
      GPU's architecture.

  - id: no-driver
    title: No NVIDIA GPU is visible
    signs:
      - text: *no-gpu
        far_from: *building
        weak: true
      - text:
          - couldn't communicate with the NVIDIA driver
          - "libcuda.so.1: cannot open shared object file"
        weak: true
    cause: >-
      The driver is not installed or not loaded, or the GPU is hidden from this process.
    fix: >-
      Check that `nvidia-smi` lists the GPU and that `CUDA_VISIBLE_DEVICES` does not hide it. Start
      a container with `--gpus all`.

  - id: driver-too-old
    title: The driver is too old for this CUDA
    signs:
      - NVIDIA driver on your system is too old
      - CUDA driver version is insufficient for CUDA runtime version
      - provided PTX was compiled with an unsupported toolchain
    cause: CUDA 12 needs driver 525 or later, and CUDA 13 needs 580 or later.
    fix: Update the NVIDIA driver, or install a torch built for an older CUDA.

  - id: old-sageattention
    title: SageAttention 1 is installed where version 2 is expected
    signs:
      - text: cannot import name 'sageattn_qk_... from 'sageattention...
        unless: [unknown location]
      - module 'sageattention' has no attribute 'sageattn_qk_...
    cause: >-
      `pip install sageattention` gives 1.0.6, which has no CUDA kernels. The package `sageattn3`
      does not stand in for version 2.
    fix: Run `sagepatch install` to get version 2.

  - id: source-shadows-package
    title: A source folder hides the installed package
    signs:
      - from partially initialized module 'sageattention'
      - from 'sageattention' (unknown location)
      - No module named 'sageattention._fused'
    cause: >-
      Python found a folder called `sageattention` that holds no compiled modules, most often a
      checkout in the current folder, before the installed package.
    fix: >-
      Run from another folder, and move any checkout out of the application's folder and out of
      `PYTHONPATH`.

  - id: hopper-noise
    title: Output is noise on H100 and H800
    symptom: Nothing is logged. The pictures are noise.
    cause: >-
      At the tag v2.2.0, a shape-only stub replaces the Hopper kernel, which then never runs.
      Later commits correct it but keep the version number.
    fix: >-
      Use a wheel made from a later commit than that tag. `sagepatch selftest` tells the two apart.

  - id: misaligned-address
    title: A kernel faults on a misaligned address
    signs:
      - "error: misaligned address"
      - text: ": misaligned address"
        line: '(?i)error|cuda'
      - CUDA_ERROR_MISALIGNED_ADDRESS
      - cudaErrorMisalignedAddress
      - text: "Exception Code: 0x80000003"
        near: [libtriton]
    cause: >-
      In SageAttention3 built with MSVC, the tensor maps among a kernel's parameters lose their
      64-byte alignment.
    fix: >-
      Use a wheel whose tensor maps are aligned, as `sagepatch build` arranges on Windows, or use
      SageAttention 2.

  - id: ada-old-cuda
    title: An RTX 40 or L4 kernel was built with CUDA older than 12.8
    follows: [any]
    signs:
      - "error: unspecified launch failure"
      - text: an illegal instruction was encountered
        near: [sm89, sageattn_qk_int8_pv_fp8_cuda]
    cause: >-
      SageAttention's default kernel for Ada uses an instruction that only CUDA 12.8 and later
      compile in. On other GPUs, the same message points to another faulty kernel or to the
      hardware.
    fix: >-
      Use a wheel built with CUDA 12.8 or later, or pass `pv_accum_dtype="fp32+fp32"`.

  - id: triton-no-python-headers
    title: Python's headers or a C compiler are missing
    signs:
      - Failed to find Python libs
      - include file 'Python.h' not found
      - include file 'pyconfig.h' not found
      - "Python.h: No such file"
      - "pyconfig.h: No such file"
      - "'Python.h' file not found"
      - cannot open source file 'Python.h'
      - C1083 ... 'Python.h'
      - C1083 ... 'pyconfig.h'
      - text: *no-such-file
        line: '\b(Python|pyconfig)\.h ?[:：]'
      - "LNK1104 ... 'python3..."
      - "library 'python3... not found"
      - Failed to find C compiler
      - "No such file or directory: '/sbin/ldconfig'"
      - text: returned non-zero exit status
        near: [cuda_utils.c, cuda_utils.cp..., __triton_launcher]
        weak: true
    cause: >-
      Triton compiles a small C module on first use. Like any extension, it needs a compiler and
      Python's headers, which embedded Pythons and slim Linux images leave out.
    fix: >-
      On Windows, `sagepatch install` adds `include` and `libs` to an embedded Python. On Linux,
      install gcc and the `python3-dev` package of that Python. On NixOS, set
      `TRITON_LIBCUDA_PATH`.

  - id: triton-torch-mismatch
    title: Triton and torch do not belong together
    signs:
      - cannot import name 'triton_key'
      - cannot import name 'AttrsDescriptor'
      - cannot import name '... ' from 'triton.compiler.compiler'
    cause: >-
      Each torch release works with one Triton release, but pip installs the newest
      `triton-windows` whatever torch is there.
    fix: Run `sagepatch doctor`, which prints the pip command for the Triton that fits.

  - id: triton-too-old
    title: Triton is too old for this GPU or CUDA
    signs:
      - "'sm_1... ' is not a recognized processor for this target"
      - Triton only support CUDA 10.0 or higher
      - text: "ptxas fatal : Value 'sm_1... is not defined for option 'gpu-name'"
        near: [triton...]
    cause: This Triton predates Blackwell GPUs, or the CUDA version that is installed.
    fix: Update to at least torch 2.7 with CUDA 12.8, and the Triton that goes with it (3.3).

  - id: stale-runtime
    title: Triton loads an old runtime library or an old cached module
    signs:
      - DLL load failed while importing libtriton
      - DLL load failed while importing cuda_utils
      - DLL load failed while importing __triton_launcher
      - PY_SSIZE_T_CLEAN macro must be defined
    cause: >-
      For `libtriton`, an old copy of the Visual C++ runtime lies beside python.exe. Otherwise
      Triton's cache holds modules that were compiled for another Python or Triton.
    fix: >-
      Install the current Visual C++ Redistributable, and replace msvcp140.dll and vcruntime140*.dll
      beside python.exe with the copies in System32. Delete `.triton\cache` in your home folder and
      `torchinductor_*` in the temporary folder.

  - id: unsupported-gpu
    title: SageAttention does not support this GPU
    follows: [triton-too-old]
    signs:
      - "Unsupported CUDA architecture: sm..."
      - PassManager::run failed
      - only supports Blackwell GPUs or newer
    cause: >-
      SageAttention 2 has kernels for compute capability 8.0, 8.6, 8.9, 9.0, 12.0 and 12.1, and
      SageAttention3 for 12.0 and 12.1. A B200 builds both and then runs neither.
    fix: >-
      Use torch's own attention: start ComfyUI without `--use-sage-attention`. RTX 20 cards can
      run the community's Windows wheels with Triton 3.2 or older.

  - id: black-output
    title: Pictures come out black or noisy
    follows: [any]
    signs:
      - invalid value encountered in cast
    cause: >-
      The result holds NaN. Some models overflow in the quantised kernels, most often with FP8
      weights or FP16 accumulation.
    fix: >-
      Choose the `sageattn_qk_int8_pv_fp16_cuda` backend, and use a current wheel. If the pictures
      stay black without SageAttention, the cause is elsewhere.

  - id: head-size
    title: The model's attention heads are too large
    signs:
      - Unsupported head_dim
      - headdim should be in [64, 96, 128]
    cause: >-
      SageAttention handles heads up to 128. SD 1.5 and VAEs have larger ones, and some custom
      nodes send all attention to SageAttention once it is installed.
    fix: >-
      Use torch's attention for this model, or remove the node that replaces it everywhere.

  - id: default-stream
    title: Kernels ignore the current CUDA stream
    symptom: Nothing is logged. Under CUDA graphs or several streams, results are stale.
    cause: The kernels are launched on the default stream, whichever stream torch is using.
    fix: >-
      Use a wheel that launches on the current stream, or keep SageAttention out of CUDA graphs and
      side streams.

  - id: offset-overflow
    title: Offsets overflow on very long sequences
    follows: [any]
    signs:
      - CUDA_ERROR_ILLEGAL_ADDRESS
      - cudaErrorIllegalAddress
      - an illegal memory access was encountered
    cause: >-
      A kernel read outside its tensor. In SageAttention this happens when 32-bit offsets overflow,
      from about 70,000 tokens or with strided views. Other kernels give the same message.
    fix: >-
      Make q, k and v contiguous, or shorten or split the sequence. `CUDA_LAUNCH_BLOCKING=1` shows
      which kernel is at fault.

  - id: mask-dropped
    title: The attention mask has no effect
    symptom: Nothing is logged. The output is the same with and without `attn_mask`.
    cause: "`sageattn` accepts extra keyword arguments and does not pass them on."
    fix: Call `sageattn_qk_int8_pv_fp16_triton`, which takes a mask, or use torch's attention.

  - id: private-names
    title: A custom node needs private names that this wheel lacks
    follows: [any]
    signs:
      - "has no attribute 'qk_int8_sv_..."
      - sageattention is not new enough version or could not determine CUDA architecture
    cause: >-
      Some KJNodes nodes call SageAttention's compiled modules directly. Stable-ABI wheels keep
      those functions under `torch.ops` instead.
    fix: >-
      Update KJNodes, use its plain SageAttention node, or install a wheel built for this exact
      torch release.
