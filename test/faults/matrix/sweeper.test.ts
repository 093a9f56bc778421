import { describeMatrix } from './describe-matrix';

describeMatrix('sweeper');
