/* A place for work that several calls on one fit would otherwise repeat.
 *
 * A fit holds a token, which is an external pointer to nothing. What is kept
 * hangs from it by a weak reference, so it is neither saved nor compared with
 * the fit, and goes when the fit does. */
#include "r-call.h"

SEXP memory_token(void) {
  return R_MakeExternalPtr(NULL, R_NilValue, R_NilValue);
}

/* Returns the environment that the token has, or else gives it `fresh`. */
SEXP memory_of(SEXP token, SEXP fresh) {
  require(TYPEOF(token) == EXTPTRSXP, "memory");
  SEXP reference = R_ExternalPtrProtected(token);
  if (TYPEOF(reference) == WEAKREFSXP &&
      TYPEOF(R_WeakRefValue(reference)) == ENVSXP) {
    return R_WeakRefValue(reference);
  }
  R_SetExternalPtrProtected(token,
                            R_MakeWeakRef(token, fresh, R_NilValue, FALSE));
  return fresh;
}
