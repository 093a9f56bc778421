import { describeMatrix } from './describe-matrix';

describeMatrix('target');
