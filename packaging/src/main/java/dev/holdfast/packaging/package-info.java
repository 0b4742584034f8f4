/**
 * Shrinks the jars, trains the AOT caches and writes the image, for scripts/build.
 *
 * <p>May use the test kit. It runs the programs only as processes.
 */
package dev.holdfast.packaging;
