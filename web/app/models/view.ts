// The models view: loads files and URLs with the settings of the options form.

import type { Source, Vec3 } from 'meshwright';
import type { RequestOptions, Settings, Stage } from 'meshwright/three';
import type { MeshwrightViewer } from 'meshwright/viewer';
import { getElement } from '../dom.js';
import { type FilesByPath, findModelPaths } from '../files.js';
import { showError } from '../notifications.js';
import { getFileName, queryParameters } from '../url-state.js';
import { bindModelList, bindRequestList } from './lists.js';
import { MeasurementTool } from './measurement.js';

export class ModelsView {
  readonly viewer = getElement<MeshwrightViewer>('#models meshwright-viewer');
  readonly #pendingIds = new Set<string>();
  #measurementTool?: MeasurementTool;

  constructor() {
    const urlForm = getElement<HTMLFormElement>('#url-form');
    urlForm.onsubmit = (event) => {
      event.preventDefault();
      this.openUrls([String(new FormData(urlForm).get('url')).trim()]);
    };
    getElement('#load-options form').onsubmit = (event) => event.preventDefault();
    applyQueryOptions();
    // The viewer reports a failure as an event, and the next load retries.
    this.#getStage().catch(() => {});
  }

  async openFiles(files: FilesByPath): Promise<void> {
    const modelPaths = await findModelPaths(files);
    if (modelPaths.length === 0) return showError('noModelFiles');
    await this.#loadModels(
      modelPaths.map((path) => {
        const file = files.get(path) as File;
        return [file, { id: file.name, name: path, files }];
      }),
    );
  }

  openUrls(urls: string[]): void {
    this.#loadModels(urls.map((url) => [url, { id: getFileName(url) }]));
  }

  /** The first successful call binds the sidebar to the stage. */
  async #getStage(): Promise<Stage> {
    const stage = await this.viewer.ready;
    if (this.#measurementTool) return stage;
    this.#measurementTool = new MeasurementTool(stage, this.viewer);
    bindRequestList(stage);
    bindModelList(stage, this.viewer);
    getElement('#remove-all').onclick = () => {
      stage.unloadAll();
      getElement('#open-samples').focus();
    };
    return stage;
  }

  async #loadModels(modelRequests: [Source, RequestOptions & { id: string }][]): Promise<void> {
    const settings = readOptionsForm();
    if (!settings || modelRequests.length === 0) return;
    try {
      const stage = await this.#getStage();
      const statusPromises = modelRequests.map(async ([source, options], index) => {
        // Models that are opened together must not replace each other.
        const mode = index === 0 ? settings.mode : 'add';
        const id = mode === 'add' ? this.#findUnusedId(stage, options.id) : options.id;
        this.#pendingIds.add(id);
        const outcomePromise = stage.load(source, { ...settings, ...options, id, mode });
        const { status } = await outcomePromise.finally(() => this.#pendingIds.delete(id));
        return status;
      });
      if ((await Promise.all(statusPromises)).includes('loaded')) this.viewer.fit();
    } catch (error) {
      showError('genericError', error);
    }
  }

  /** With the stage's default ids, opening a file again would replace its model, not add a copy. */
  #findUnusedId(stage: Stage, name: string): string {
    const isUsed = (id: string) => stage.entry(id) || this.#pendingIds.has(id);
    let id = name;
    for (let suffix = 2; isUsed(id); suffix++) id = `${name} (${suffix})`;
    return id;
  }
}

function applyQueryOptions(): void {
  const [upAxis, encoding] = [queryParameters.get('up'), queryParameters.get('encoding')];
  if (upAxis === 'z') getElement<HTMLInputElement>('[name=up][value=z]').checked = true;
  if (encoding) getElement('#encoding').append(new Option(encoding, encoding, true, true));
}

/** Returns `undefined` if a field is invalid, and the browser then highlights that field. */
function readOptionsForm(): Partial<Settings> | undefined {
  const optionsForm = getElement<HTMLFormElement>('#load-options form');
  if (!optionsForm.checkValidity()) getElement<HTMLDetailsElement>('#load-options').open = true;
  if (!optionsForm.reportValidity()) return undefined;
  const formData = new FormData(optionsForm);
  return {
    mode: formData.get('mode') as Settings['mode'],
    up: formData.get('up') as Settings['up'],
    scale: Number(formData.get('scale') || 1),
    offset: formData.getAll('offset').map(Number) as Vec3,
    encoding: String(formData.get('encoding')) || null,
  };
}
