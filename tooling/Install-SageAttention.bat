@echo off
rem Put this file and sagepatch.pyz into ComfyUI's folder, and double-click this one.
rem Options, such as --dry-run, go on to "sagepatch install".
setlocal DisableDelayedExpansion
pushd "%~dp0"
set "CODE=3"
set "PYTHON="
set "LAUNCHER="
if exist "main.py" set "LAUNCHER=--launcher bat"
if exist "ComfyUI\main.py" set "LAUNCHER=--launcher bat"

rem Any Python can run sagepatch, which then finds ComfyUI's own. The last match wins.
for %%P in (py.exe) do if not "%%~$PATH:P"=="" set "PYTHON=%%~$PATH:P"
for %%D in (Data\Packages\ComfyUI\venv\Scripts ComfyUI\venv\Scripts ComfyUI\.venv\Scripts venv\Scripts .venv\Scripts ..\python_embeded python_embedded python_embeded) do if exist "%%D\python.exe" set "PYTHON=%%D\python.exe"
if not defined PYTHON if defined CONDA_PREFIX set "PYTHON=%CONDA_PREFIX%\python.exe"

if not exist "sagepatch.pyz" (
    echo sagepatch.pyz is missing. Copy it into the same folder as this file.
    goto end
)
if not defined PYTHON (
    echo Found no Python here. Move these files into the folder that holds python_embeded, .venv or venv.
    goto end
)
"%PYTHON%" -I -B sagepatch.pyz install %LAUNCHER% %*
set "CODE=%ERRORLEVEL%"

:end
popd
pause
exit /b %CODE%
