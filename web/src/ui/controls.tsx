import { CircleAlert, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import type { Problem } from "../api/types";

const LOOKS = {
  primary: "bg-ink text-page hover:opacity-85",
  outline: "border hover:bg-raised",
  ghost: "text-quiet hover:bg-raised hover:text-ink",
  danger: "border text-bad hover:bg-raised",
};

type ButtonProps = ComponentProps<"button"> & { look?: keyof typeof LOOKS; icon?: LucideIcon; busy?: boolean };

export function Button({
  look = "outline",
  icon: Icon,
  busy,
  children,
  className = "",
  disabled,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      disabled={busy || disabled}
      {...rest}
      className={`inline-flex min-h-8 shrink-0 items-center justify-center gap-1.5 rounded-lg text-sm font-medium transition disabled:opacity-50 ${children ? "px-3" : "px-2"} ${LOOKS[look]} ${className}`}
    >
      {busy ? <Spinner /> : Icon && <Icon size={16} aria-hidden />}
      {children}
    </button>
  );
}

export const IconButton = ({ label, ...rest }: ButtonProps & { label: string }) => (
  <Button look="ghost" aria-label={label} title={label} {...rest} />
);

export const Spinner = () => <LoaderCircle size={16} aria-hidden className="shrink-0 motion-safe:animate-spin" />;

const TONES = {
  good: "text-good bg-good/10",
  warn: "text-warn bg-warn/10",
  bad: "text-bad bg-bad/10",
  plain: "text-quiet bg-raised",
};

export function Badge({
  tone = "plain",
  icon: Icon,
  children,
}: {
  tone?: keyof typeof TONES;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span
      className={`inline-flex shrink-0 items-center gap-1 rounded-full px-2 py-0.5 text-xs font-medium ${TONES[tone]}`}
    >
      {Icon && <Icon size={13} aria-hidden />}
      {children}
    </span>
  );
}

export const Caution = ({ children }: { children: ReactNode }) => (
  <p className="flex gap-2 rounded-lg bg-warn/10 px-3 py-2 text-sm wrap-anywhere">
    <TriangleAlert size={16} aria-label="Warning" className="mt-0.5 shrink-0 text-warn" />
    <span>{children}</span>
  </p>
);

/** It may come far from the button that caused it, so it scrolls into view. */
export function Failure({ problem, onRetry }: { problem?: Problem | null; onRetry?: () => void }) {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [problem?.message]);
  return (
    problem && (
      <div
        ref={box}
        role="alert"
        className="flex scroll-my-20 gap-2 rounded-lg bg-bad/10 px-3 py-2 text-sm wrap-anywhere"
      >
        <CircleAlert size={16} aria-hidden className="mt-0.5 shrink-0 text-bad" />
        <p className="flex-1">
          <span className="font-medium">{problem.message}</span> {problem.hint}
        </p>
        {onRetry && (
          <Button className="self-start" onClick={onRetry}>
            Retry
          </Button>
        )}
      </div>
    )
  );
}

export function Switch<T extends string>({
  label,
  options,
  value,
  onChange,
}: {
  label: string;
  options: Record<T, ReactNode>;
  value: T;
  onChange: (value: T) => void;
}) {
  return (
    <div role="group" aria-label={label} className="inline-flex flex-wrap self-start rounded-lg bg-raised p-0.5">
      {(Object.keys(options) as T[]).map((key) => (
        <button
          key={key}
          type="button"
          aria-pressed={key === value}
          onClick={() => onChange(key)}
          className="min-h-7 rounded-md px-3 text-sm font-medium text-quiet aria-pressed:bg-page aria-pressed:text-ink aria-pressed:shadow-sm"
        >
          {options[key]}
        </button>
      ))}
    </div>
  );
}

export const Labelled = ({ label, children }: { label: string; children: ReactNode }) => (
  <label className="flex flex-col gap-1.5 text-sm font-medium *:font-normal">
    {label}
    {children}
  </label>
);
