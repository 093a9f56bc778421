import { describeMatrix } from './describe-matrix';

describeMatrix('processor');
