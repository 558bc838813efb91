import { InputError } from "../../core/errors.js";
import { bufferOver } from "../text.js";

const SIGNATURE = "\x89HDF\r\n\x1a\n";
/** MuData and MATLAB put a header of their own before it. */
const USER_BLOCK_BYTES = 512;

/** How much of a file `isHdf5` needs. */
export const HDF5_START_BYTES: number = USER_BLOCK_BYTES + SIGNATURE.length;

export function isHdf5(start: Uint8Array): boolean {
  const text = bufferOver(start).toString("latin1", 0, HDF5_START_BYTES);
  return text.startsWith(SIGNATURE) || text.startsWith(SIGNATURE, USER_BLOCK_BYTES);
}

/** For the start of a stream, in which HDF5 could not seek. */
export function assertNotHdf5(start: Uint8Array, file: string): void {
  if (!isHdf5(start)) return;
  throw new InputError(
    "UNSUPPORTED_FORMAT",
    "It is an HDF5 file that is gzipped or piped.",
    "Unzip or save it, and give the path of that file.",
    { file },
  );
}
