/** Remembers the hardware that has worked, so that what fails can be named. */
package dev.holdfast.watchdog.hardware;
