/** The watchdog's entry point, its settings and its loop. The watchdog knows no device family. */
package dev.holdfast.watchdog;
