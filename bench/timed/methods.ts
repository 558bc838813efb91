import { cca, icluster, jive, mcia, parafac, rmt, tica, tpca } from "tensomics";

export const methods = { rmt, tpca, tica, mcia, jive, parafac, icluster, cca };
