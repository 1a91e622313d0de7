// A `repairLoop` as some other version might have it, which sends a job at once.
import { proxyActivities } from "@temporalio/workflow";

export const repairLoop = () => proxyActivities({ startToCloseTimeout: "1h" }).mendloopDispatch({});
