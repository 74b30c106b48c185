# prepare.py makes a repository from upstream/, and fills in its place and commit.
version: 1
upstream:
  url: upstream
  commit: "0000000000000000000000000000000000000000"
targets:
  linux-cu130: {platform: linux, cuda: "13.0", archs: ["8.9"]}
  win-cu130: {platform: windows, cuda: "13.0", archs: ["8.9"]}
patches:
  - file: strided-input.patch
  - file: windows-dll-folder.patch
    when: {platform: windows}
