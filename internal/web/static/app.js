// The pages work without scripts. These add live updates, drafts, suggestions, comments on lines and shortcuts.
import { loadDrafts, restoreDrafts } from "./drafts.js";
import { handleForms } from "./forms.js";
import { handleKeys } from "./keys.js";
import { followBoard } from "./live.js";
import { handleQueries } from "./query.js";
import { followOutput, handleReview } from "./review.js";

handleForms();
handleQueries();
handleReview();
await loadDrafts();
document.addEventListener("pageupdate", restoreDrafts);
handleKeys();
followBoard();
followOutput();
