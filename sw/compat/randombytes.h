/* The names under which code from pqm4, PQClean and NIST's submissions looks for randombytes. */
#include "common/randombytes.h"
