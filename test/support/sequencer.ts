import { BaseSequencer, type TestSpecification } from 'vitest/node';

const inCluster = (file: TestSpecification) => file.project.name === 'cluster';

/** The cluster's test files share one cluster, so they run in the order of their names. */
export class Sequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const others = await super.sort(files.filter((file) => !inCluster(file)));
    return [...others, ...files.filter(inCluster).sort((a, b) => a.moduleId.localeCompare(b.moduleId))];
  }
}
