/**
 * What both ends of the control protocol must compute alike.
 *
 * <p>May use no other package of this module.
 */
package dev.holdfast.common.control;
