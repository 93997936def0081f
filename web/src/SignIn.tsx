import { tryKey } from "./api/client";
import { useAction } from "./api/hooks";
import { restartWith, storedKey } from "./api/key";
import icon from "./icon.svg";
import { Button, Failure, Labelled } from "./ui/controls";

export function SignIn() {
  const { busy, problem, run } = useAction();
  return (
    <main className="grid h-dvh place-items-center p-4">
      <form
        className="card flex w-full max-w-sm flex-col gap-4 p-6"
        onSubmit={(event) => {
          event.preventDefault();
          const fields = new FormData(event.currentTarget);
          const key = String(fields.get("key")).trim();
          void run(() => tryKey(key).then(() => restartWith(key, fields.has("lasting"))));
        }}
      >
        <h1 className="flex items-center gap-2 text-xl font-semibold">
          <img src={icon} alt="" className="size-7" />
          Sign in to Recall
        </h1>
        <p className="text-sm text-quiet">
          {storedKey() && "Your key no longer works. "}
          Whoever runs this server makes keys with <code className="whitespace-nowrap">recall keys create</code>.
        </p>
        <Labelled label="Your key">
          <input
            name="key"
            type="password"
            autoComplete="current-password"
            autoFocus
            required
            pattern="\s*[ -~]+\s*"
            className="field"
          />
        </Labelled>
        <label className="flex items-center gap-2 text-sm">
          <input type="checkbox" name="lasting" />
          Stay signed in on this browser
        </label>
        <Failure problem={problem?.code === "unauthorized" ? { ...problem, hint: "Copy it again, whole." } : problem} />
        <Button type="submit" look="primary" busy={busy}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
