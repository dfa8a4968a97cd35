/* pqm4's names for an AES that may leak its inputs. Here it is the one of aes.h, which does not. */
#ifndef COMPAT_AES_PUBLICINPUTS_H
#define COMPAT_AES_PUBLICINPUTS_H

#include "aes.h"

typedef vx_aes_key aes128ctx_publicinputs, aes192ctx_publicinputs, aes256ctx_publicinputs;

VX_AES(aes128, _publicinputs, AES128_KEYBYTES)
VX_AES(aes192, _publicinputs, AES192_KEYBYTES)
VX_AES(aes256, _publicinputs, AES256_KEYBYTES)

#endif
