# FatFs is configured by editing ffconf.h: long names, formatting, labels, searching and exFAT.
s/^(#define FF_(USE_LFN|USE_MKFS|USE_LABEL|USE_FIND|USE_STRFUNC|FS_EXFAT|FS_NORTC))\s.*/\1 1/
s/^(#define FF_CODE_PAGE)\s.*/\1 437/
