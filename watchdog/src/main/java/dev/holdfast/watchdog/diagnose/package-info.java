/** The rules, which turn an observation into findings for the engine. They do no I/O. */
package dev.holdfast.watchdog.diagnose;
