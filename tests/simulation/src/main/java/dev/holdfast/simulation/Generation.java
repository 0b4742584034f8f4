package dev.holdfast.simulation;

/** How a kubelet treats two registrations of one name. */
enum Generation {
  /** 1.23 and 1.24: the end of an older stream is harmless, and options are never asked for. */
  BY_IDENTITY(23),
  /** 1.25 to 1.36: one client per name, which the end of any stream closes. */
  ONE_SLOT(34),
  /** From 1.37: all are kept by path, any can become current, and the last one's end counts. */
  ALL_KEPT(37);

  /** One such version. */
  final int minor;

  Generation(int minor) {
    this.minor = minor;
  }
}
