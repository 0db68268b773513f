import type { ComponentProps } from "react";
import { cn } from "@/lib/utils";

const variants = {
  default: "bg-accent text-accent-foreground",
  secondary: "bg-secondary text-secondary-foreground",
  outline: "border text-muted-foreground",
  destructive: "bg-destructive/10 text-destructive",
};

type Props = ComponentProps<"span"> & { variant?: keyof typeof variants };

export function Badge({ className, variant = "default", ...props }: Props) {
  const shape = "inline-flex items-center gap-1 rounded-full px-2.5 py-0.5 text-xs font-medium";
  return <span className={cn(shape, "[&_svg]:size-3", variants[variant], className)} {...props} />;
}
