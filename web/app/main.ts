// The viewer app: two tabs, each with a sidebar and a `<meshwright-viewer>`.

import 'meshwright/viewer';
import { getElement } from './dom.js';
import { addFileListener } from './files.js';
import { getLanguage, setLanguage } from './i18n/index.js';
import { createIcon, type IconName } from './icons.js';
import { ModelsView } from './models/view.js';
import { showError } from './notifications.js';
import { RoomView } from './room/view.js';
import { openSamples } from './samples.js';
import { queryParameters, readView, saveLanguage, saveView } from './url-state.js';

for (const element of document.querySelectorAll<HTMLElement>('[data-icon]')) {
  element.prepend(createIcon(element.dataset.icon as IconName));
}
setLanguage((queryParameters.get('lang') ?? navigator.language).startsWith('zh') ? 'zh' : 'en');
getElement('#language-toggle').onclick = () => {
  setLanguage(getLanguage() === 'en' ? 'zh' : 'en');
  saveLanguage(getLanguage());
};

addEventListener('mw-error', ({ detail: { id, message } }) => {
  showError(id === null ? 'genericError' : 'loadFailed', message, { name: id ?? '' });
});

const viewsByName = { models: new ModelsView(), room: new RoomView() };
type ViewName = keyof typeof viewsByName;
let activeViewName: ViewName;

function activateView(viewName: ViewName): void {
  activeViewName = viewName;
  for (const name of Object.keys(viewsByName)) {
    const isActive = name === viewName;
    const tabProperties = { ariaSelected: isActive, tabIndex: isActive ? 0 : -1 };
    Object.assign(getElement(`#tab-${name}`), tabProperties);
    getElement(`#${name}`).hidden = !isActive;
  }
  if (viewName === 'room') viewsByName.room.loadInitialWardrobe();
}

function selectTab(viewName: ViewName): void {
  activateView(viewName);
  saveView(viewName);
  getElement(`#tab-${viewName}`).focus();
}

for (const name of Object.keys(viewsByName) as ViewName[]) {
  const tab = getElement(`#tab-${name}`);
  tab.onclick = () => selectTab(name);
  tab.onkeydown = ({ key }) => {
    if (key === 'ArrowLeft' || key === 'ArrowRight') selectTab(name === 'room' ? 'models' : 'room');
  };
  getElement(`#${name} .fit-button`).onclick = () => viewsByName[name].viewer.fit();
}

addEventListener('keydown', (event) => {
  const target = event.target as Element;
  const isTyping = target.matches('select, input:not([type=radio], [type=color])');
  if (isTyping || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (key === 'f') viewsByName[activeViewName].viewer.fit();
  if (key === 'm' && activeViewName === 'models') getElement('#measure-toggle').click();
});

const restoreView = () => activateView(readView() === 'room' ? 'room' : 'models');
addEventListener('hashchange', restoreView);
restoreView();

addFileListener((files) => viewsByName[activeViewName].openFiles(files));
const loadSamples = () =>
  openSamples(viewsByName.models.viewer, (avatar) => viewsByName.room.setLinkedAvatar(avatar));
getElement('#open-samples').onclick = loadSamples;
if (queryParameters.has('samples')) loadSamples();
viewsByName.models.openUrls(queryParameters.getAll('model'));
