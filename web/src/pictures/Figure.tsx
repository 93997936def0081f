import { Download, Maximize2, ZoomIn, ZoomOut } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { download } from "../ui/files";

const LARGEST_SIDE = 8000;

export const asImage = (svg: string) => `data:image/svg+xml,${encodeURIComponent(svg)}`;

async function savePng(svg: string, title: string) {
  const image = new Image();
  image.src = asImage(svg);
  await image.decode();
  const scale = Math.min(2, LARGEST_SIDE / Math.max(image.width, image.height));
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  download(`${title}.png`, await canvas.convertToBlob());
}

/** A chart or a diagram, with its full-screen view and its download. */
export function Figure({ title, svg, children }: { title: string; svg?: string; children: ReactNode }) {
  const [zoom, setZoom] = useState<number>();
  const save = <IconButton label="Download PNG" icon={Download} disabled={!svg} onClick={() => savePng(svg!, title)} />;
  return (
    <figure aria-label={title} className="card relative p-4 pt-10 sm:pt-4">
      {children}
      <div className="absolute top-2 right-2 flex rounded-lg bg-page">
        {save}
        <IconButton label="Full screen" icon={Maximize2} disabled={!svg} onClick={() => setZoom(1)} />
      </div>
      {zoom && svg && (
        <Dialog
          full
          title={title}
          onClose={() => setZoom(undefined)}
          tools={
            <>
              <IconButton label="Zoom out" icon={ZoomOut} onClick={() => setZoom(Math.max(zoom / 1.5, 1))} />
              <IconButton label="Zoom in" icon={ZoomIn} onClick={() => setZoom(Math.min(zoom * 1.5, 20))} />
              {save}
            </>
          }
        >
          <div tabIndex={0} role="group" aria-label="Picture" className="h-full overflow-auto -outline-offset-2">
            <img
              src={asImage(svg)}
              alt={title}
              className="max-w-none object-contain p-6"
              style={{ width: `${zoom * 100}%`, height: `${zoom * 100}%` }}
            />
          </div>
        </Dialog>
      )}
    </figure>
  );
}
