/* A fit's seal is its outline: small values as they are, and of large ones the
 * type and size. It is saved with the fit, so this must never change. */
#include "r-call.h"

#include <R_ext/Utils.h>

enum { LONGEST_KEPT = 64, IDENTICAL_DEFAULTS = 16 };

static SEXP type_and_size(SEXP x) {
  const R_xlen_t length = Rf_xlength(x);
  SEXP result = PROTECT(Rf_allocVector(VECSXP, 3));
  SET_VECTOR_ELT(result, 0, Rf_mkString(Rf_type2char((SEXPTYPE)TYPEOF(x))));
  SET_VECTOR_ELT(result, 1,
                 length <= INT32_MAX ? Rf_ScalarInteger((int)length)
                                     : Rf_ScalarReal((double)length));
  SET_VECTOR_ELT(result, 2, Rf_getAttrib(x, R_DimSymbol));
  UNPROTECT(1);
  return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): R_CheckStack() bounds it */
SEXP outline(SEXP x) {
  if (Rf_isNull(x) || (Rf_isVectorAtomic(x) && XLENGTH(x) <= LONGEST_KEPT)) {
    return x;
  }
  if (TYPEOF(x) != VECSXP) {
    return type_and_size(x);
  }
  R_CheckStack();
  SEXP result = PROTECT(Rf_allocVector(VECSXP, XLENGTH(x)));
  for (R_xlen_t i = 0; i < XLENGTH(x); i++) {
    SET_VECTOR_ELT(result, i, outline(VECTOR_ELT(x, i)));
  }
  Rf_setAttrib(result, R_NamesSymbol, Rf_getAttrib(x, R_NamesSymbol));
  UNPROTECT(1);
  return result;
}

/* Refuses a list whose fields do not match its `seal`, and returns it. */
SEXP check_seal(SEXP list) {
  SEXP seal = field(list, "seal");
  SEXP names = Rf_getAttrib(seal, R_NamesSymbol);
  require(TYPEOF(seal) == VECSXP && Rf_xlength(names) > 0, "seal");
  for (R_xlen_t i = 0; i < XLENGTH(seal); i++) {
    const char *const name = CHAR(STRING_ELT(names, i));
    SEXP found = PROTECT(outline(field(list, name)));
    require(R_compute_identical(found, VECTOR_ELT(seal, i), IDENTICAL_DEFAULTS),
            name);
    UNPROTECT(1);
  }
  return list;
}
