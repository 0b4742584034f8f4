/**
 * The watchdog's entry point, its settings and its loop. The watchdog knows no device family.
 *
 * <p>May use every package of this module, and the common module.
 */
package dev.holdfast.watchdog;
