import { Progress as Primitive } from "radix-ui";
import type { ComponentProps } from "react";
import { cn } from "@/lib/utils";

/** `value` runs from 0 to 100. */
export function Progress({ className, ...props }: ComponentProps<typeof Primitive.Root>) {
  return (
    <Primitive.Root
      className={cn("h-2 overflow-hidden rounded-full bg-muted", className)}
      {...props}
    >
      <Primitive.Indicator
        className="h-full rounded-full bg-primary transition-[width]"
        style={{ width: `${props.value ?? 0}%` }}
      />
    </Primitive.Root>
  );
}
