import type { ReactNode } from "react";

type Props = { title: string; about?: ReactNode; tools?: ReactNode; children: ReactNode };

export const Screen = ({ title, about, tools, children }: Props) => (
  <div className="overflow-y-auto px-4">
    <div className="mx-auto flex max-w-6xl flex-col gap-4 py-6">
      <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
        <div className="min-w-0">
          <h1 className="text-2xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
          <p className="mt-1 text-sm text-quiet">{about}</p>
        </div>
        <div className="flex flex-wrap items-center gap-1">{tools}</div>
      </div>
      {children}
    </div>
  </div>
);

export const Nothing = ({ children }: { children: ReactNode }) => (
  <p className="card p-10 text-center text-sm text-quiet">{children}</p>
);
