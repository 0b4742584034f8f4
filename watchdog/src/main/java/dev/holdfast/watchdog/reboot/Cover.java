package dev.holdfast.watchdog.reboot;

/** What holdfast-boot has done for one resource's pods. The best comes first. */
public enum Cover {
  COVERED,
  /** The node is meant to have holdfast-boot, which did not list the resource. */
  MISSED,
  /** It has been installed since the reboot. */
  NEW,
  OFF
}
