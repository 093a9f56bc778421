import { describeMatrix } from './describe-matrix';

describeMatrix('verifier');
