import { clsx, type ClassValue } from "clsx";
import { twMerge } from "tailwind-merge";

/** Join class names. Of two Tailwind classes that conflict, the later one wins. */
export function cn(...classes: ClassValue[]) {
  return twMerge(clsx(classes));
}
