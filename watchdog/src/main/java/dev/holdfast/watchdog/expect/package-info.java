/** Works out how many devices each resource should have. */
package dev.holdfast.watchdog.expect;
