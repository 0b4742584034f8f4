/** Shrinks the jars, trains the AOT caches and writes the image, for scripts/build. */
package dev.holdfast.packaging;
