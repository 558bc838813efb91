export { type DgemmOptions, dgemm, dsyevd } from "./linalg/blas.js";
export type { Eigen } from "./linalg/eigen.js";
export { Matrix } from "./linalg/matrix.js";
export type { Dense } from "./native/addon.js";
export { type Covariance, type CovarianceOptions, covariance } from "./prepare/covariance.js";
