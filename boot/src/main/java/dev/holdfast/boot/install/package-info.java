/** Copies the program and its systemd unit from the image to the host, and removes them. */
package dev.holdfast.boot.install;
