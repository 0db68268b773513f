import * as React from "react";
import { Slot } from "@radix-ui/react-slot";
import { cva } from "class-variance-authority";
import { cn } from "@/lib/utils";

const looks = cva("inline-flex gap-2 rounded-lg bg-primary/90 px-4 py-2 text-primary-foreground");

export const Button = React.forwardRef<HTMLElement, React.HTMLAttributes<HTMLElement>>(
  ({ className, ...props }, ref) => <Slot ref={ref} className={cn(looks(), className)} {...props} />,
);
